"""The text that deploy prints: a proposal before it asks for confirmation, and a conclusion at the end."""

from bridge.cli.deploying.audiences import domains, dropped, in_words
from bridge.cli.deploying.choices import Choices
from bridge.cli.deploying.database import connections_needed
from bridge.cli.deploying.deployment import Deployment
from bridge.cli.deploying.instructions import console_values, next_steps
from bridge.cli.deploying.plan import Plan
from bridge.cli.deploying.rights import CANNOT_DELETE_SESSIONS
from bridge.cli.deploying.roles import CONSUMER_ROLE, VIEWER


def proposal(plan: Plan) -> str:
    """Return the steps, their cost, and who gets which access."""
    choices = plan.choices
    steps = [f"Enable {', '.join(plan.apis)}"] if plan.apis else []
    steps += [step.description for step in plan.steps]
    lines = [f"Plan for {plan.platform.title} in {plan.project.id}, {choices.region}:"]
    lines += [f"  {number:>2}. {step}" for number, step in enumerate(steps, 1)]
    if plan.registration.refusal:
        lines.append("  Then enter the Chat app's values in the console, because its API refused.")
    sections = (lines, _cost(plan), _people(plan) + _rights(plan), plan.project.preflight.notes)
    paragraphs = ["\n".join(section) for section in sections if section]
    return "\n\n".join(paragraphs) + "\n"


def conclusion(plan: Plan) -> str:
    """Return the service's URL and the remaining manual steps."""
    config = plan.chat_config()
    lines = [f"The bridge runs at {plan.url}"]
    if refusal := plan.registration.refusal:
        lines.append(console_values(plan.project, config, refusal))
    deployment = Deployment(plan.project, plan.platform, plan.wanted())
    return "\n".join([*lines, next_steps(deployment, config, plan.choices.allow)])


def _cost(plan: Plan) -> list[str]:
    """Return the lines that estimate the monthly cost, in dollars."""
    choices = plan.choices
    database = plan.database.dollars  # None for a database that deploy didn't create
    compute = plan.platform.monthly_dollars(choices.always_on, choices.max_instances)
    total = compute + (database or 0) + 1  # a dollar covers the queue, the secrets and storage
    storage = f"database ${database}" if database else "your own database not counted"
    lines = [
        f"Cost at rest: about ${total} a month (service ${compute}, {storage}, the rest under $1).",
        f"Use adds more, up to --max-instances {choices.max_instances}. The assistant's charges are extra.",
    ]
    if database is None:
        lines.append(f"Your database must allow {connections_needed(choices.max_instances)} connections.")
    if choices.triable:
        lines.append(
            "Each test with /try is a billed session, about $0.50. It shares customers' quota, and real "
            "tools may fire."
        )
    if choices.alerts:
        lines.append("Cloud Monitoring's charges for one uptime check and three alerts are extra.")
    return lines


def _people(plan: Plan) -> list[str]:
    """Return the lines that say who may ask and approve, and who no longer may."""
    choices = plan.choices
    without_approvers = (
        "each person, for their own requests" if choices.people_sign_in else "nobody (see --approvers)"
    )
    lines = [
        f"Who can ask: {in_words(choices.allow)}",
        f"Who can approve changes: {in_words(choices.approvers) or without_approvers}",
    ]
    approvers = plan.earlier_approvers
    # With sign-in and no approvers, everyone who may ask approves their own changes.
    approved_own_before = plan.earlier_signs_in and not plan.earlier_approvers
    approves_own_now = choices.people_sign_in and not choices.approvers
    if approved_own_before and not approves_own_now:
        approvers = plan.earlier_allow
    for verb, before, after in (
        ("ask", plan.earlier_allow, choices.allow),
        ("approve", approvers, choices.approvers),
    ):
        if gone := dropped(before, after):
            # A group's members are unknown, so someone who is dropped may still be covered by another entry.
            drops_unnamed_people = bool(domains(gone) or gone.groups)
            may_overlap = bool(after.groups) or (bool(after) and drops_unnamed_people)
            caveat = ", unless listed above" if may_overlap else ""
            lines.append(f"Who can NO LONGER {verb}: {in_words(gone)}{caveat}")
    lines += [f"Rule for {app}: {rule}" for app, rule in choices.rules.items()]
    lines += [f"Any asker can /try the agent of {app}" for app in choices.triable]
    return [
        *lines,
        "Who can read: every member of a space sees the answers there, whether or not they may ask.",
    ]


def _rights(plan: Plan) -> list[str]:
    """Return the lines that say whose rights the assistant uses, and what they allow."""
    choices = plan.choices
    lines = _rights_with_sign_in(choices) if choices.people_sign_in else _rights_of_the_account(choices)
    if plan.removes_conversations:
        lines.append("This NARROWS the bridge's rights: until now it could read customers' conversations.")
    if choices.read_threads:
        lines.append("The assistant is given threads' earlier messages, once an administrator approves.")
    lines.append(
        "Askers can start work that needs no approval, such as evaluations, and that may cost money."
    )
    return lines


def _rights_with_sign_in(choices: Choices) -> list[str]:
    lines = [
        f"Rights: each person's own. They need {VIEWER} or more and {CONSUMER_ROLE} on the app's project.",
        f"None of Google's roles can delete a session. {CANNOT_DELETE_SESSIONS}",
    ]
    if choices.triable:
        lines.append("For /try they also need roles/ces.client.")
    if choices.release:
        lines.append(
            "To propose a release they also need roles/ces.appEditor. To release or roll back, which changes "
            "what customers get, they need roles/ces.deploymentEditor."
        )
    if choices.read_only:
        lines.append("A read-only rule stops approvals in Chat, but takes no right away from them.")
    return lines


def _rights_of_the_account(choices: Choices) -> list[str]:
    lines = [f"Rights: every asker borrows {', '.join(choices.roles)}, on all apps in the app's project."]
    if choices.read_only and choices.roles != (VIEWER,):
        lines.append("In a project with a read-only app, the bridge writes only to the other apps in --app.")
    if choices.conversations:
        lines.append(
            "That INCLUDES customers' conversations and audio: any asker can have them read into a space."
        )
    else:
        lines.append("Customers' conversations and audio are left out (see --conversations).")
    for app in choices.release:
        lines.append(f"The bridge's account can then CHANGE WHAT CUSTOMERS GET, by releasing {app}")
    if choices.release and not choices.approvers:
        lines.append("Nobody can press Release until you pass --approvers.")
    return lines
