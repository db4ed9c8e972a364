"""The least that a session step could cost: one locked read, an update and an insert."""

import os

import sqlalchemy as sa
from fastapi import FastAPI
from pydantic import BaseModel

engine = sa.create_engine(os.environ["BARE_DATABASE_URL"], pool_size=16)
metadata = sa.MetaData()
counters = sa.Table(
    "counters",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("count", sa.Integer),
)
results = sa.Table(
    "results",
    metadata,
    sa.Column("counter", sa.ForeignKey("counters.id"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("algorithm", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("runtime", sa.Double),
)
metadata.create_all(engine)
app = FastAPI()


class Result(BaseModel):
    algorithm: str
    score: float
    runtime: float


@app.post("/v1/scenarios/oboe/sessions")
def start() -> dict:
    with engine.begin() as connection:
        counter = connection.scalar(counters.insert().values(count=0).returning(counters.c.id))
    return {"id": counter, "next": {"algorithm": "a"}}


@app.post("/v1/sessions/{counter}/results")
def step(counter: int, result: Result) -> dict:
    this = counters.c.id == counter
    with engine.begin() as connection:
        count = connection.scalar(sa.select(counters.c.count).where(this).with_for_update())
        connection.execute(counters.update().where(this).values(count=count + 1))
        connection.execute(results.insert().values(counter=counter, number=count, **dict(result)))
    return {"id": counter, "next": {"algorithm": "a"}}
