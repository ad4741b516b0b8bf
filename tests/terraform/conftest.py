import pytest

from tests.deploy.conftest import terminal  # noqa: F401
from tests.terraform.choices import CHOICES, MOCK
from tests.terraform.programs import TOOLS, Program, installed_provider
from tests.terraform.state import State

# The groups keep each program's tests in one process, so that its slow fixtures run once.
PROGRAMS = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("terraform", "tofu")]


@pytest.fixture(scope="session", params=PROGRAMS)
def program(request, tmp_path_factory):
    if not (TOOLS / "bin" / request.param).exists() or not installed_provider():
        reason = f"{request.param} or Google's provider is not in {TOOLS}. Run .ci/install-terraform"
        pytest.skip(reason)
    return Program(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="session")
def mock_results(program):
    """The state after each set of choices is applied, and the plan of one that holds every secret."""
    runs = {name: ("apply", choice.variables) for name, choice in CHOICES.items()}
    with_new_database = CHOICES["sign_in_with_our_own_database"].variables | {"existing_database": None}
    runs["plan"] = ("plan", with_new_database | {"secrets_version": 2})
    return program.mock_runs(MOCK, runs)


@pytest.fixture
def states(mock_results):
    return {name: State(mock_results[name]) for name in CHOICES}
