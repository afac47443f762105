"""The manual's page of routes is the dispatch's own answer."""

from pathlib import Path

from support.backends import sweep

from manymat import cli

PAGE = Path(__file__).parents[2] / "docs" / "routes.md"


@sweep("options", cpu=[("cpu",)], emulator=[("gpu",), ("gpu --batch 1",)])
def test_the_page_is_current(backend, capsys, options):
    assert cli.main(["routes", "--device", *options.split()]) == 0
    table = capsys.readouterr().out
    assert "`cholesky`" in table
    assert table in PAGE.read_text(), f"put this table in {PAGE}:\n{table}"
