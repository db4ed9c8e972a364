"""The bodies of the HTTP API, shared by the server and the client. Released names are permanent."""
