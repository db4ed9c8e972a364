"""The routes of the pages."""

from algorank.web.pages import evaluations, home, imports, scenarios, sessions, sign_in

ROUTERS = [module.router for module in (home, scenarios, imports, sessions, evaluations, sign_in)]
