import http.server
import json
import shutil

import pandas as pd
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Message

from carpyncho_like.support.resources import PIPELINES
from tests.engine.test_engine import probed
from tests.support.curves import simulated
from tests.support.servers import PostgresServer, free_port, serving

LOADER = """
from carpyncho_like.extend import Loader, Pipeline, file_table

notes = file_table("note", words=int)

class LoadNotes(Loader):
    name = folder = "notes"
    tables = (notes,)

    def load(self, job, path):
        return {notes: [{"words": len(path.read_text().split())}]}

pipeline = Pipeline(LoadNotes())
"""


def webhook(port, received, status=200):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    return serving(http.server.HTTPServer(("127.0.0.1", port), Handler))


def test_a_dry_run_says_why_and_changes_nothing(survey):
    survey.add(simulated(3)[1], "--tile", "a")
    assert "a     trends     1      no result yet" in survey("run", "--dry-run").out
    assert survey.value("select count(*) from run") == 0
    survey.run()
    survey.set(THRESHOLD=0.9)
    assert survey("run", "--dry-run").out.splitlines()[2].split(maxsplit=3) == [
        "a",
        "classify",
        "1",
        "its settings, model or version changed",
    ]


def test_history_holds_each_steps_counts_and_an_idle_run_is_quiet(any_survey):
    any_survey.add(simulated(3)[1])
    done = any_survey.run()
    assert any_survey("run").err == ""
    rows = json.loads(any_survey("history", "--json").out)
    assert {row["step"]: row["done"] for row in rows} == done | {None: None}
    assert {row["outcome"] for row in rows} == {"done"}


def test_watching_picks_up_new_work(survey):
    with survey.start("run", "--watch", "--interval", 0.2) as run:
        survey.add(simulated(3)[1])
        assert any("features: 1 done" in line for line in run.stderr)
        run.terminate()
        run.communicate(timeout=10)
    assert survey.value("select count(*) from run where outcome = 'done'") == 1


def test_an_endpoint_that_is_down_loses_nothing_and_stops_nothing(any_survey):
    survey, port, received = any_survey, free_port(), []
    survey.add(simulated(100, 60, rr_lyrae_share=0.09)[1], "--tile", "c")
    probed(survey, "a")
    assert survey.value("select count(*) from alert") == 0
    survey.set(ALERT_TO=[f"http://127.0.0.1:{port}/secret-path", "alerts.log"])
    (survey.root / "broken").touch()
    log = survey("run", code=1).err
    assert "took no alerts" in log
    assert "secret-path" not in log
    (survey.root / "broken").unlink()
    with webhook(port, [], 500):
        assert "answered 500" in survey("retry").err
    with webhook(port, received):
        survey.run()
        survey.run()
    (message,) = received
    candidates = sorted(survey.catalog().query("is_candidate == 1").source_id)
    assert [row["source_id"] for row in message["alerts"]["new_candidates"]] == candidates != []
    assert "on purpose" in message["alerts"]["failed_units"][0]["message"]
    assert (survey.root / "alerts.log").read_text().count(f"{len(candidates)} new candidates") == 1


def test_mail(survey):
    class Inbox(Message):
        def handle_message(self, message):
            received.append(message)

    received = []
    server = Controller(Inbox(), hostname="127.0.0.1", port=free_port())
    survey.set(ALERT_TO=["mailto:a@example.org"], SMTP_URL=f"smtp://127.0.0.1:{server.port}")
    (probed(survey, "a").root / "broken").touch()
    server.start()
    try:
        survey("run", code=1)
    finally:
        server.stop()
    (message,) = received
    assert message["To"] == "a@example.org"
    assert message["Subject"] == "carpyncho-like, survey: 1 failed units"


def test_the_example_extends_the_pipeline(any_survey):
    points = simulated(3)[1]
    points.loc[5, "mag"] += 2
    any_survey.add(points)
    shutil.copy(PIPELINES / "example.py", any_survey.root / "pipelines")
    any_survey.set(ALERT_TO=["alerts.log"], ALERTS=[])
    assert any_survey.run()["dips"] == 1
    any_survey("db", "upgrade")
    mag = points.groupby("id").mag
    assert (
        any_survey.sql("select * from dip order by 1").depth_mag.round(6).tolist()
        == (mag.max() - mag.median()).round(6).tolist()
    )
    assert "deep dips" in (any_survey.root / "alerts.log").read_text()
    assert any_survey.run() == {}


def test_a_loader_of_ones_own_can_grow_a_column(any_survey):
    any_survey.plug(LOADER)
    folder = any_survey.root / "input/a/notes"
    folder.mkdir(parents=True)
    (folder / "one.txt").write_text("two words")
    assert any_survey.run() == {"notes": 1}
    any_survey.plug(LOADER.replace("words=int", "words=int, good=bool"))
    (folder / "one.txt").write_text("now three words")
    any_survey.run()
    assert any_survey.sql("select * from note").values.tolist() == [["a", "one.txt", 3, None]]


def test_a_broken_pipeline_file_is_named(survey):
    survey.plug("import math\nmath.nonsense\n")
    assert "mine.py, line 2: AttributeError" in survey.refusal("run")


def test_a_catalogue_moves_to_postgres_whole(survey, postgres):
    shutil.copy(PIPELINES / "example.py", survey.root / "pipelines")
    survey.add(simulated()[1])
    survey.run()
    queries = [
        f"select * from {name} order by 1, 2, 3"
        for name in ("catalog", "observation", "feature", "fit", "run_step")
    ]
    queries.append("select * from dip order by 1")
    before = list(map(survey.sql, queries))
    url = postgres.new_database()
    assert PostgresServer.PASSWORD not in survey("db", "copy", url).err
    assert "is not empty" in survey.refusal("db", "copy", url)
    survey.set(DATABASE_URL=url)
    for query, expected in zip(queries, before, strict=True):
        pd.testing.assert_frame_equal(survey.sql(query), expected, check_exact=True)
    assert survey.run() == {}


def test_an_unreachable_database_is_an_outage_without_its_password(survey):
    survey.set(DATABASE_URL=f"postgresql://me:hush-hush@127.0.0.1:{free_port()}/a")
    (line,) = survey("run", code=3).err.splitlines()
    assert "refused" in line
    assert "hush" not in line
