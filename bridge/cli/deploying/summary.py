"""What the administrator reads before agreeing, and at the end."""

from bridge.cli.deploying.audiences import domains, dropped, named
from bridge.cli.deploying.chat_app import console_values, thread_steps, visible_to
from bridge.cli.deploying.choices import VIEWER
from bridge.cli.deploying.database import connections_needed
from bridge.cli.deploying.plan import Plan
from bridge.cli.deploying.rights import CONSUMER_ROLE
from bridge.cli.deploying.sign_in import redirect_uri


def proposal(plan: Plan) -> str:
    choices = plan.choices
    steps = [f"Enable {', '.join(plan.apis)}"] if plan.apis else []
    steps += [step.description for step in plan.steps]
    lines = [f"Plan for {plan.platform.title} in {plan.project.id}, {choices.region}:"]
    lines += [f"  {number:>2}. {step}" for number, step in enumerate(steps, 1)]
    if plan.registration.refusal:
        lines.append("  Then enter the Chat app's values in the console, because its API refused.")
    parts = (lines, _cost(plan), _people(plan) + _rights(plan), plan.project.survey.notes)
    return "".join("\n".join([*part, "", ""]) for part in parts if part).removesuffix("\n")


def conclusion(plan: Plan) -> str:
    choices, project, config = plan.choices, plan.project, plan.chat_config()
    lines = [f"The bridge runs at {plan.url}"]
    if refusal := plan.registration.refusal:
        lines += [
            f"The Chat App Config API refused ({refusal}), so the Chat app is configured by hand.",
            console_values(project.id, config),
        ]
    if choices.signs_in:
        uri = redirect_uri(plan.url, plan.wanted().variables)
        lines.append(f"The OAuth client must list this redirect URI: {uri}")
    if choices.read_threads:
        lines.append(thread_steps(project.id, project.account()))
    if domains(choices.allow) or len(visible_to(config)) > 5:
        lines.append(
            "Chat's visibility list takes no domain, and few people. For the others to find the app, "
            "add a group to that list or publish the app: see docs/deploy.md."
        )
    lines += [
        f"In Google Chat, start a new chat with {config['displayName']!r} and ask it something.",
        f"To check the set-up: chat-bridge doctor {plan.platform.command} --project {project.id}",
    ]
    return "\n".join(lines)


def _cost(plan: Plan) -> list[str]:
    choices, database = plan.choices, plan.database.dollars
    compute = plan.platform.monthly_dollars(choices.always_on, choices.max_instances)
    total = compute + (database or 0) + 1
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
    choices = plan.choices
    nobody = "each person, their own" if choices.signs_in else "nobody (see --approvers)"
    lines = [
        f"Who can ask: {named(choices.allow)}",
        f"Who can approve changes: {named(choices.approvers) or nobody}",
    ]
    approvers = plan.earlier_approvers
    if plan.earlier_signs_in and not approvers and (choices.approvers or not choices.signs_in):
        approvers = plan.earlier_allow  # each approved their own changes
    for verb, before, after in (
        ("ask", plan.earlier_allow, choices.allow),
        ("approve", approvers, choices.approvers),
    ):
        if gone := dropped(before, after):
            still_in = after.groups or (after and (domains(gone) or gone.groups))
            lines.append(
                f"Who can NO LONGER {verb}: {named(gone)}{', unless listed above' if still_in else ''}"
            )
    lines += [f"Rule for {app}: {rule}" for app, rule in choices.rules.items()]
    lines += [f"Any asker can /try the agent of {app}" for app in choices.triable]
    return [
        *lines,
        "Who can read: every member of a space sees the answers there, whether or not they may ask.",
    ]


def _rights(plan: Plan) -> list[str]:
    choices = plan.choices
    own, borrowed = choices.signs_in, not choices.signs_in
    needed = f"{VIEWER} or more and {CONSUMER_ROLE}"
    lines = {
        f"Rights: each person's own. They need {needed} on the app's project.": own,
        "For /try they also need roles/ces.client.": own and choices.triable,
        "A read-only rule stops approvals in Chat, and takes no right from them.": own and choices.read_only,
        f"Rights: every asker borrows {choices.role}, on all apps in the app's project.": borrowed,
        "In a project with a read-only app, it writes only to the other apps in --app.": (
            borrowed and choices.read_only and choices.role != VIEWER
        ),
        "That INCLUDES customers' conversations and audio: any asker can have them read into a space.": (
            choices.conversations
        ),
        "Customers' conversations and audio are left out of it (see --conversations).": (
            borrowed and not choices.conversations
        ),
        "This NARROWS the bridge's rights: it could read them until now.": plan.narrows,
        "The assistant is given threads' earlier messages, once an administrator approves.": (
            choices.read_threads
        ),
        "Askers can start work that needs no approval, such as evaluations, and that may cost money.": True,
    }
    return [line for line, applies in lines.items() if applies]
