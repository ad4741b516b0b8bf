"""What the administrator reads before agreeing, and at the end."""

from bridge.base.audience import Audience
from bridge.cli.deploying.access import CONSUMER_ROLE
from bridge.cli.deploying.chat_app import console_values, visible_to
from bridge.cli.deploying.choices import VIEWER, emails
from bridge.cli.deploying.database import connections_needed
from bridge.cli.deploying.plan import Plan
from bridge.cli.deploying.sign_in import redirect_uri


def proposal(plan: Plan) -> str:
    choices = plan.choices
    steps = [f"Enable {', '.join(plan.apis)}"] if plan.apis else []
    steps += [step.description for step in plan.steps]
    lines = [f"Plan for {plan.platform.title} in {plan.project.id}, {choices.region}:"]
    lines += [f"  {number:>2}. {step}" for number, step in enumerate(steps, 1)]
    if plan.registration.refusal:
        lines.append("  Then enter the Chat app's values in the console, because its API refused.")
    return "\n".join([*lines, "", *_cost(plan), "", *_access(plan), ""])


def conclusion(plan: Plan) -> str:
    choices, project, config = plan.choices, plan.project, plan.chat_config()
    lines = [f"The bridge runs at {plan.url}"]
    if refusal := plan.registration.refusal:
        lines += [
            f"The Chat App Config API refused ({refusal}), so the Chat app is configured by hand.",
            console_values(project.id, config),
        ]
    if choices.signs_in:
        lines.append(f"The OAuth client must list this redirect URI: {redirect_uri(plan.url)}")
    if emails(choices.allow) != choices.allow.entries or len(visible_to(config)) > 5:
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
    return lines


def _access(plan: Plan) -> list[str]:
    choices = plan.choices
    nobody = "each person, their own" if choices.signs_in else "nobody (see --approvers)"
    if choices.signs_in:
        rights = f"each person's own. They need {VIEWER} or more and {CONSUMER_ROLE} on the app's project."
    else:
        rights = f"every asker borrows {choices.role}, on all apps in the app's project."
    return [
        f"Who can ask: {_named(choices.allow)}",
        f"Who can approve changes: {_named(choices.approvers) or nobody}",
        "Who can read: every member of a space sees the answers there, whether or not they may ask.",
        f"Rights: {rights}",
        "Askers can start work that needs no approval, such as evaluations, and that may cost money.",
    ]


def _named(people: Audience) -> str:
    return ", ".join(entry if "@" in entry else f"everyone at {entry}" for entry in sorted(people.entries))
