"""Plans the Cloud Tasks queue that starts the bridge's background work."""

from functools import partial

from bridge.cli.deploying.access import Policy
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.project import NAME, Project
from bridge.cli.deploying.roles import PREDEFINED_ROLES
from bridge.cli.deploying.service import TASKS_PER_INSTANCE
from bridge.cli.deploying.step import DeployStep


def queue_name(project: Project, region: str) -> str:
    """Return the full resource name of the bridge's queue."""
    return f"projects/{project.id}/locations/{region}/queues/{NAME}"


def queue_steps(project: Project, choices: Choices, account_policy: Policy) -> list[DeployStep]:
    """Return the deploy steps that are still needed to set up the queue and let the bridge use it.

    `account_policy` is the IAM policy of the bridge's service account.
    """
    location = f"--location={choices.region}"
    queues = project.listing("tasks", "queues", "list", location, api="cloudtasks")
    queue = next((each for each in queues if each["name"].endswith(f"/{NAME}")), None)
    at_once = choices.max_instances * TASKS_PER_INSTANCE
    run = partial(project.run, "tasks", "queues")
    limit = f"--max-concurrent-dispatches={at_once}"
    steps = []
    if queue is None:
        project.need_permissions("cloudtasks.queues.create")
        # A short backoff resumes an interrupted answer soon, and this many attempts outlast hours of outage.
        retries = ("--max-attempts=1000", "--min-backoff=1s", "--max-backoff=30s")
        create = partial(run, "create", NAME, location, limit, *retries)
        steps.append(DeployStep(f"Create the queue {NAME}, for {at_once} turns at once", create))
    elif queue["rateLimits"].get("maxConcurrentDispatches") != at_once:
        update = partial(run, "update", NAME, location, limit)
        steps.append(DeployStep(f"Let the queue run {at_once} turns at once", update))
    policy = Policy(project, f"queue {NAME}", "tasks queues", NAME, location, exists=queue is not None)
    agent = f"service-{project.number}@gcp-sa-cloudtasks.iam.gserviceaccount.com"
    return [
        *steps,
        *policy.grant(project.account(), *PREDEFINED_ROLES["bridge_on_queue"]),
        # Each task carries a token of the bridge's account. Both the bridge, which creates the task, and
        # Cloud Tasks' agent, which sends it, must be allowed to act as that account.
        *account_policy.grant(project.account(), *PREDEFINED_ROLES["bridge_on_own_account"]),
        *account_policy.grant(agent, *PREDEFINED_ROLES["tasks_agent_on_bridge_account"]),
    ]
