"""Active testing with the plain client: run what the session asks for, and post the result."""

from sklearn.datasets import load_breast_cancer
from svm_history import SETTINGS, evaluate, measure_history

from algorank import Client

SCENARIO = "example-svm"
X, y = load_breast_cancer(return_X_y=True)

with Client() as client:
    # Running this again replaces the same results.
    client.create_scenario(SCENARIO, metric="accuracy", direction="maximize")
    client.add_algorithms(SCENARIO, [{"name": n, "parameters": p} for n, p in SETTINGS.items()])
    client.add_results(SCENARIO, measure_history())

    session = client.start_session(SCENARIO, cost="tests", budget={"tests": 4})
    for test in session:
        score, runtime = evaluate(test.parameters, X, y)
        print(f"{test.algorithm}: {score:.3f}")
        session.tell(test.algorithm, score, runtime=runtime)

print(f"Best: {session.best.algorithm}, accuracy {session.best.score:.3f}")
