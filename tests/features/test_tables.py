"""Uploaded tables of features: reading them, correcting them, and analysing them."""

import io

import numpy as np
import pytest

from accounts.audit import OPERATOR
from features import measures, tasks
from features.models import FeatureRow
from features.tables import extractor, reading, storing
from loquela.errors import UserError
from modeling.runs import lifecycle, snapshot
from studies import consent, erasure
from studies.exports import own_data
from studies.formats.values.mapping import Mapping
from studies.models import Sample
from tests import factories

CLEAN = "participant,WC,family,pitch\nA1,1200,0.5,-3.25\nA2,80,,1e-3\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-16"),
        b"LIWC results\n\nSubject ID;WC;family;pitch\nA1;1.200;0,5;-3,25\n;;;\nA2;80;NA;0,001\n",
        b'"","participant","group","age","WC","family","pitch"\n"1",A1,0,61,"1,200",0.5,-3.25\n"2",A2,1,70,80,NaN,.001\n',
        b"Filename\tSegment\tWC\tfamily\tpitch\tnote\nC:\\texts\\A1.txt\t1\t1200\t0.5\t-3.25\tok\nA2.txt\t1\t80\t\t0.001\n",
    ],
    ids=["utf-16", "title-and-decimal-commas", "from-r", "from-liwc"],
)
def test_a_table_as_people_save_it_gives_the_clean_tables_values(content):
    rows = reading.read("t.csv", io.BytesIO(content)).rows
    assert [(row.keys["participant"], row.values) for row in rows] == [
        ("A1", {"WC": 1200, "family": 0.5, "pitch": -3.25}),
        ("A2", {"WC": 80, "pitch": 0.001}),
    ]


def store(study, content, **more):
    upload = storing.Upload("imaging", "t.csv", io.BytesIO(content.encode()), **more)
    return storing.store(study, list(study.sites.all()), upload, OPERATOR)


@pytest.fixture
def scanned(study):
    """Synthetic people without any text, whose first feature tells the groups apart."""
    people = [{"participant": f"{n:03}", "group": ("Control", "Patient")[n % 2]} for n in range(30)]
    factories.upload(study, people, mapping=Mapping(participants=["table.csv"]))
    rng = np.random.default_rng(0)
    lines = [f"{n},{3 * (n % 2) + rng.normal():.3f},{rng.normal():.3f},{n % 2}\n" for n in range(30)]
    return "id,volume,noise,ill\n" + "".join(lines)


def test_a_table_is_analysed_without_texts_and_without_the_column_that_repeats_the_group(study, scanned):
    report = store(study, scanned)
    assert (report.added, report.columns, "only repeat the group: ill" in str(report.problems[0])) == (30, 2, True)
    consent.withdraw(study.participants.first(), OPERATOR)
    run = factories.run(study, method="table", options={"table": "imaging"})
    assert (run.size, run.summary.top[0]["name"], run.headline["value"] > 0.9) == (29, "volume", True)
    assert store(study, scanned).unchanged == 30
    assert snapshot.is_current(run)
    corrected = "id,volume,noise\n4,9,9\n"
    assert "were not applied" in str(store(study, corrected).problems[0])
    assert snapshot.is_current(run)
    assert store(study, corrected, replace=True).replaced == 1
    assert not snapshot.is_current(run)
    with pytest.raises(UserError, match='no table of features "other"'):
        factories.run(study, method="table", options={"table": "other"})


def test_rows_go_with_an_erasure_and_stay_out_and_removing_a_table_leaves_nothing(study, scanned):
    store(study, scanned)
    erasure.erase(study.participants.first(), OPERATOR)
    assert "has been erased" in str(store(study, scanned).problems[0])
    assert FeatureRow.objects.count() == Sample.objects.count() == 29
    storing.remove(study.feature_tables.get(), OPERATOR)
    assert FeatureRow.objects.count() == Sample.objects.count() == 0


def test_rows_find_their_visit_and_story_and_faults_cost_only_their_row(study):
    texts = "participant,visit,story,text\nA,V1,Frog,One.\nA,V2,Frog,Two.\nA,V2,Storm,Three.\nB,V1,Frog,Four.\n"
    factories.upload(study, texts)
    rows = "a,v1,frog,1\nA,V2,Storm,3\nA,V3,Frog,5\nB,V1,Frog,4\nB,V1,Frog,6\nC,V1,Frog,7\nA,V2,Frog,x1\n"
    report = store(study, "participant,visit,task,rate\n" + rows)
    assert sorted(problem.line for problem in report.problems) == [4, 6, 7, 8]
    chosen = extractor.measure_set("imaging")
    by_sample = measures.rows(tasks.usable(study.pk, chosen.extractors), chosen)
    assert {Sample.objects.get(pk=pk).original: row["rate"] for pk, row in by_sample.items()} == {
        "One.": 1,
        "Three.": 3,
    }
    with pytest.raises(UserError, match="a row for each visit and story"):
        store(study, "participant,rate\nA,1\n")


def test_a_row_at_an_earlier_visit_does_not_displace_a_persons_texts(study):
    factories.upload(study, [row | {"visit": "V1"} for row in factories.narrative_rows(4)])
    for person in study.participants.all():
        person.visits.create(label="Screening")
    rows = [f"{person.code},Screening,{n % 5}\n" for n, person in enumerate(study.participants.all())]
    assert store(study, "participant,visit,volume\n" + "".join(rows)).added == 12
    configs = (factories.config(study), factories.config(study, "table", options={"table": "imaging"}))
    assert [len(lifecycle.preview(study, config).samples) for config in configs] == [36, 12]
    (row,) = own_data.export(study.participants.first(), OPERATOR)["features computed elsewhere"]
    assert row == {"table": "imaging", "visit": "Screening", "story": None, "values": {"volume": 0}}
