"""Active testing with the plain client: run what the session asks for, and post the result."""

from sklearn.datasets import load_breast_cancer
from svm_history import SCENARIO, evaluate, record_history

from algorank import Client

X, y = load_breast_cancer(return_X_y=True)

with Client() as client:
    record_history(client)
    session = client.start_session(SCENARIO, cost="tests", budget={"tests": 4})
    for test in session:
        score, runtime = evaluate(test.parameters, X, y)
        print(f"{test.algorithm}: {score:.3f}")
        session.tell(test.algorithm, score, runtime=runtime)

print(f"Best: {session.best.algorithm}, accuracy {session.best.score:.3f}")
