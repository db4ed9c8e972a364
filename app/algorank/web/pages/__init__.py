"""The routes of the pages."""

from algorank.web.pages import curation, evaluations, home, imports, scenarios, sessions, sign_in

_MODULES = (home, scenarios, curation, imports, sessions, evaluations, sign_in)
ROUTERS = [module.router for module in _MODULES]
