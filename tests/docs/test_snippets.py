"""Every snippet of the README, the tutorial and the first guide, as a reader would run them."""

import contextlib
import itertools
import re
import shlex
import shutil
import sys
from pathlib import Path

import optuna
import pandas as pd
import pytest

from algorank import Client
from algorank.cli import main
from support.manual import CHECKOUT, run_bash, snippets
from support.runner import classification_table
from support.server import Server
from support.service import ladder

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("silent_url")]

PRINTED_URL = "http://127.0.0.1:8000"
SHORT_BUDGET = "--seconds 3"
# The tests run in what these commands set up, so here they only work out what they would do.
DRY_RUN = {"MAKEFLAGS": "n", "PIP_DRY_RUN": "1", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}


def kind(snippet):
    language, code = snippet
    if language != "sh":
        return language
    if code.startswith("algorank serve"):
        return "serve"
    if code.startswith(("pip ", "make ")):
        return "set_up"
    return "algorank" if code.startswith("algorank ") else "bash"


class Reader:
    """Has a method for each `kind` of snippet. `names` are the variables of their Python."""

    def __init__(self, servers, monkeypatch):
        self.names, self.url = {}, None
        self._servers, self._monkeypatch = servers, monkeypatch

    def follow(self, page):
        for name, run in itertools.groupby(snippets(page), kind):
            getattr(self, name)("".join(code for _, code in run))

    def python(self, code):
        exec(code, self.names)

    def algorank(self, code):
        """In this process, where the default URL is a silent one of our own."""
        for line in re.sub(r"--seconds \d+", SHORT_BUDGET, code).splitlines():
            self._monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
            with pytest.raises(SystemExit) as ended:
                main()
            assert ended.value.code == 0, line

    def serve(self, code):
        server = Server(Path.cwd(), *shlex.split(code)[2:])  # on a free port
        self.url = self._servers.enter_context(server).url

    def bash(self, code, folder=None, variables=None):
        ran = run_bash(code.replace(PRINTED_URL, str(self.url)), folder, variables)
        print(ran.stdout, ran.stderr)

    def set_up(self, code):
        self.bash(code, CHECKOUT, DRY_RUN)


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as servers:
        yield Reader(servers, monkeypatch)


@pytest.fixture
def with_their_own(reader):
    """A reader who has the files and functions that the pages call theirs."""
    table = classification_table().rename(columns={"label": "y"})
    table.to_csv("data.csv", index=False)
    table.drop(columns="y").head(3).to_csv("new.csv", index=False)
    pd.DataFrame(ladder()).to_csv("results.csv", index=False)
    reader.names |= {
        "objective": lambda trial: -abs(trial.suggest_float("x", -10, 10) - 3),
        "cross_validate": {"a": 0.7, "b": 0.9, "c": 0.8, "d": 0.6}.get,
        "train": lambda C: (C / (1 + C), 1000 * C),
    }
    return reader


def test_the_readme(with_their_own, capsys):
    reader, sampler = with_their_own, optuna.samplers.RandomSampler(seed=0)
    past = optuna.create_study(
        storage="sqlite:///studies.db", direction="maximize", sampler=sampler
    )
    past.optimize(reader.names["objective"], n_trials=10)
    reader.follow("README.md")
    printed = capsys.readouterr().out
    assert "does not provide the extra" not in printed
    assert "algorank serve" in printed
    assert re.search(r"^y\n(\w+\n){3}", printed, re.MULTILINE)
    assert reader.names["study"].best_value > -1
    assert reader.names["session"].best.algorithm == "b"


def test_one_csv(reader, capsys):
    reader.follow("docs/tutorial/one-csv.md")
    small, large = predicted = pd.read_csv("predicted.csv")["tip"]
    assert 1 < small < large < 10
    assert list(predicted) == pytest.approx(
        reader.names["model"].predict(pd.read_csv("tonight.csv"))
    )
    printed = capsys.readouterr().out
    assert "\nExpect r2 " in printed
    assert "\nfrom sklearn" in printed


def test_optuna_studies(reader, capsys):
    reader.follow("docs/tutorial/optuna-studies.md")
    assert reader.names["study"].trials[0].value > 0.9
    rows = re.findall(r"^ (auto|study) +([\d.]+)", capsys.readouterr().out, re.MULTILINE)
    mean_regret = {name: float(value) for name, value in rows[:2]}
    assert mean_regret["auto"] < mean_regret["study"] / 2


@pytest.mark.skipif(not all(map(shutil.which, ["curl", "jq"])), reason="it needs curl and jq")
def test_team_service(reader, capsys):
    page = "docs/tutorial/team-service.md"
    reader.follow(page)
    (shown,) = re.findall(r"```text\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)
    assert f"boosting\nforest\nlinear\n{shown}" in capsys.readouterr().out
    with Client(reader.url) as client:
        assert len(list(client.results("demo", dataset="churn"))) == 2


@pytest.mark.filterwarnings("ignore:The default model is not ready")
def test_the_guide_to_your_own_history(with_their_own, client, monkeypatch):
    monkeypatch.setenv("ALGORANK_URL", client.url)
    with_their_own.follow("docs/how-to/use-your-own-history.md")
    assert len(list(client.results("churn", dataset="this month"))) == 3
    client.delete_scenario("churn")


def test_no_tutorial_is_left_out():
    for page in CHECKOUT.glob("docs/tutorial/*.md"):
        assert f"test_{page.stem.replace('-', '_')}" in globals()
