"""Puts the API and the pages behind one gate, and runs them with a worker and a database."""
