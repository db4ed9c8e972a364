"""The rules of a session, as one function: (state, event, now) -> (state, step).

The service, `Advisor` and back-tests all call `Engine.advance`, and differ only in where they keep
the state and which clock they read. Times are seconds since the session began.
"""
