from webant.job.report.report import Output, Report, Sample
from webant.job.report.summary import summary


def test_a_row_is_named_by_its_key_if_it_has_one():
    samples = [Sample("refused", key, reason="too long") for key in ({}, {"id": 3})]
    report = Report("r", "r.xml", "job", 1, "", False, outputs=[Output("table", 2, samples=samples)])
    assert [line.strip() for line in summary(report).splitlines()[-2:]] == [
        "refused: too long",
        "refused id 3: too long",
    ]
