import pytest

from tests.support.curves import simulated

STEP = """
import sqlalchemy as sa
from carpyncho_like.extend import Alert, Loader, Pipeline, Step, source_table

mine = source_table("mine", value=float)

class Mine(Step):
    name = "mine"
    needs = ("features",)
    tables = (mine,)

    def read(self, job, db):
        return db.scalars(sa.select(sa.column("id")).where(job.sources)).all()

    def compute(self, job, ids):
        return {mine: {"source_id": ids, "value": 1.0}}

pipeline = Pipeline(Mine())
"""


@pytest.mark.parametrize("needs", ['("tag",)', "()", '("trends", "reddening")', '("known",)'])
def test_a_step_needs_no_step_of_batches(survey, needs):
    (survey.root / "input/known").mkdir()
    (survey.root / "input/known/a.csv").write_text("name,ra,dec,type\nx,270,-30,RRab\n")
    survey.plug(STEP.replace('("features",)', needs))
    for stars in (2, 3):
        points = simulated(3)[1]
        survey.add(points[points.id < stars], "--tile", "a")
        survey.run()
        assert survey.value("select count(*) from mine") == stars
    assert survey.run() == {}


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('name = "mine"', "", "Mine has no name"),
        ('("features",)', '"features"', "Mine.needs must be a tuple"),
        ('name = "mine"', 'name = "mine"; settings = ("NOPE",)', "no setting NOPE"),
        ("(mine,)", "mine", "Mine.tables must be a tuple"),
        ("(mine,)", '("mine",)', "source_table"),
        ("def compute", "def process", "no method compute"),
        ("Mine(Step)", "Mine(Alert)", "Mine has no query"),
        ("Mine(Step)", "Mine(Loader)", "file_table"),
        ("value=float", "value=list", "mine.value must be"),
    ],
)
def test_a_mistake_in_a_class_gets_one_line(survey, right, wrong, cause):
    survey.plug(STEP.replace(right, wrong))
    assert cause in survey.refusal("run")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (
            'sa.column("id"))',
            'sa.column("source_id")).select_from(sa.text("feature"))',
            "cartesian",
        ),
        (".where(job.sources)", '.select_from(sa.text("source"))', "3 sources outside the unit"),
        ("tables = (mine,)", "", "add mine to `tables`"),
        ("return {mine", "{mine", "must return {table: rows}"),
    ],
)
def test_wrong_rows_fail_with_the_cause(survey, right, wrong, cause):
    for tile in "ab":
        survey.add(simulated(3)[1], "--tile", tile)
    survey.plug(STEP.replace(right, wrong))
    assert cause in survey("run", code=1).err


def test_a_source_may_have_several_rows(any_survey):
    any_survey.add(simulated(3)[1])
    any_survey.plug(STEP.replace('ids, "value": 1.0', 'ids * 3, "value": range(9)'))
    any_survey.run()
    assert any_survey.value("select count(*) from mine") == 9


@pytest.mark.parametrize("name", ["..", ".", "../pipelines", "known", "extinction"])
def test_a_stored_tile_of_any_name_reads_no_other_folder(survey, name):
    (survey.root / "input/known").mkdir()
    (survey.root / "input/known/a.csv").write_text("name,ra,dec,type\nx,270,-30,RRab\n")
    (survey.root / "input/loose.csv").write_text("ra,dec\n1,2\n")
    survey.add(simulated(3)[1], "--tile", "a")
    with survey.workspace.database.connect() as db:
        for table, column in (("tile", "name"), ("unit", "tile"), ("revision", "tile")):
            db.exec_driver_sql(f"update {table} set {column} = ? where {column} = 'a'", (name,))
    survey.plug(STEP)
    done = survey.run()
    assert "master" not in done
    assert done["features"] == 1
