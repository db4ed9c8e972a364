"""The HTTP API: thin routes over the services."""

from algorank.api import history, jobs, keys, rankings, service, sessions

# A request is matched against the routes in this order, so the busiest come first.
ROUTERS = [module.router for module in (sessions, rankings, history, jobs, service, keys)]
