"""The module's format, its validity against the provider's real schema, and its own tests."""

import re

import pytest

from tests.terraform.programs import MODULE

EXAMPLES = sorted(f"examples/{path.parent.name}" for path in MODULE.glob("examples/*/main.tf"))


def test_it_is_formatted(program):
    assert program.run("fmt", "-check", "-recursive", "-diff", *EXAMPLES, "tests", *MODULE.glob("*.tf")) == ""


@pytest.mark.parametrize("folder", [".", *EXAMPLES])
def test_it_is_valid_without_warnings(program, folder):
    program.initialise(folder)
    assert program.run("validate", folder=folder).strip() == "Success! The configuration is valid."


def test_its_own_tests_pass(program):
    runs = sum(path.read_text().count('\nrun "') for path in MODULE.glob("tests/*.tftest.hcl"))
    assert f"Success! {runs} passed, 0 failed." in program.run("test")


def test_each_of_its_own_tests_mocks_the_provider():
    for path in MODULE.glob("tests/*.tftest.hcl"):
        assert re.findall(r'^(\w*provider) "google"', path.read_text(), re.MULTILINE) == ["mock_provider"]


def test_the_readme_names_every_variable_and_output():
    source = "".join(path.read_text() for path in MODULE.glob("*.tf"))
    declared = set(re.findall(r'^(?:variable|output) "(\w+)"', source, re.MULTILINE))
    assert "project_id" in declared
    assert declared - set(re.findall(r"`(\w+)`", (MODULE / "README.md").read_text())) == set()
