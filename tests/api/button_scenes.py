"""For each button of the catalog, a scene in which somebody is about to click it.

A scene returns the click's event. Buttons are found by their action, so their wording can change.
"""

from bridge.sandbox.assistant import Script
from bridge.sandbox.assistant.script import question
from bridge.sandbox.events import ALEX, DM, SAM, SPACE, direct_chat
from tests.features.changes import shop
from tests.features.releases import launch as releases
from tests.features.watching import watchers
from tests.scenes import KIM, OTHER_APP, PAT, converse, gate, reply_to, say, sign_in
from tests.simulation.world import APP
from tests.story import flowing, prose, wait_for_text

SCENES = {}  # by action, and after a space whatever tells several scenes of one action apart


def scene(*names):
    def register(function):
        SCENES.update(dict.fromkeys(names, function))
        return function

    return register


def action_of(button):
    parameters = button["onClick"].get("action", {}).get("parameters", ())
    return next((each["value"] for each in parameters if each["key"] == "action"), None)


def click_on(world, action, user=ALEX, form=None):
    """Return a click on the newest message's first button with that action."""
    for message in reversed(world.chat.app_messages()):
        for button in message.buttons:
            if action_of(button) == action and message.private_viewer in ("", user["name"]):
                return world.events.click(message, button["text"], user=user, form=form)
    raise AssertionError(f"{user['displayName']} sees no button with the action {action}")


def press(world, action, user=ALEX, form=None):
    reply_to(world, click_on(world, action, user, form))
    world.run(2)


@scene("stop")
def running_answer(world, action):
    world.settings["streams"] = "off"
    world.ask(flowing(seconds=60))
    wait_for_text(world)
    return click_on(world, action)


@scene("retry")
def failed_answer(world, action):
    world.answer_to(Script().say("Half").wait(2).fail())
    return click_on(world, action)


@scene("show_again")
def answer_in_doubt(world, action):
    world.chat.lose_next_reply("streams.commit")
    world.answer_to(flowing())
    return click_on(world, action)


@scene("sign_in")
def revoked_grant(world, action):
    sign_in(world)
    reply_to(world, world.events.added(space=DM))
    world.sign_in.google.revoke(ALEX)
    say(world, "Hello")
    return click_on(world, action)


@scene("approve", "decline", "show_change", "instruct", "request_review")
def approval(world, action):
    gate(world)
    user = PAT if action == "approve" else ALEX
    return click_on(world, action, user, {"instruction": "Name it x."} if action == "instruct" else None)


@scene("send_review")
def approval_in_a_direct_chat(world, action):
    world.settings["approvers"] = PAT["email"]
    say(world, "/help", space=direct_chat(PAT), user=PAT)
    gate(world, space=direct_chat(ALEX))
    press(world, "request_review")
    return click_on(world, action)


@scene("send_anyway", "discard")
def held_message(world, action):
    say(world, "And another thing.", thread=gate(world).thread, user=SAM)
    return click_on(world, action, PAT)


@scene("answer", "skip", "skip_all")
def form(world, action):
    converse(world, Script().ask(question("Which channel?", "Voice", "Chat"), question("Anything else?")))
    return click_on(world, action, form={"choice0": "0"} if action == "answer" else None)


@scene("choose (a suggested reply)")
def suggestions(world, action):
    converse(world, Script().say("Hello.").suggest("Run them", "Show the tools"))
    world.rest()
    return click_on(world, action)


@scene("choose (a starter)")
def welcome(world, action):
    world.assistant.starters.suggestions = [{"label": "Explain this app", "seedPrompt": "Explain it."}]
    reply_to(world, world.events.added(space=DM))
    return click_on(world, action)


@scene("post_document")
def document(world, action):
    world.assistant.saves_documents = True
    converse(world, Script().artifact("plan.md", prose(600)).say("Written."))
    return click_on(world, action)


@scene("resume", "copy")
def list_of_sessions(world, action):
    converse(world, Script().say("Hello."))
    say(world, "/sessions")
    return click_on(world, action)


@scene("forget")
def offer_to_forget(world, action):
    say(world, "/forget", thread=converse(world, Script().say("Hello.")))
    return click_on(world, action)


@scene("app")
def list_of_apps(world, action):
    world.settings |= {"app": f"{APP},{OTHER_APP}", "approvers": PAT["email"]}
    say(world, "/app", user=PAT)
    return click_on(world, action, PAT)


@scene("undo")
def report(world, action):
    shop.change(world)
    return click_on(world, action, PAT)


@scene("show_diff")
def report_of_a_long_change(world, action):
    shop.change(world, shop.edit("\n".join(f"Rule {number}: be kind." for number in range(300))))
    return click_on(world, action, PAT)


@scene("ask_to_undo")
def report_with_no_old_values(world, action):
    world.studio.switches.sides = "no_original"
    return report(world, action)


@scene("approve_undo", "decline_undo")
def undo_for_a_second_person(world, action):
    world.settings |= {"approvers": f"{PAT['email']},{KIM['email']}", "rules": "support=second-person"}
    reply_to(world, report(world, "undo"))
    world.rest(horizon=400)
    return click_on(world, action, KIM)


@scene("try_line", "try_again", "try_afresh (Start over)", "try_hand_over")
def agent_under_test(world, action):
    world.settings["BRIDGE_TRY"] = "support"
    say(world, "/try Hello")
    if action == "try_hand_over":
        press(world, action)
    forms = {"try_line": {"line": "Second"}, "try_hand_over": {"wish": "1"}}
    return click_on(world, action, form=forms.get(action))


@scene("try_anyway", "try_afresh (Cancel on the first warning)")
def warning_about_real_tools(world, action):
    code = {"name": "refund", "pythonCode": "def refund(): ..."}
    world.studio.seed({"name": f"{APP}/tools/refund", "displayName": "refund", "pythonFunction": code})
    return agent_under_test(world, action)


@scene("try_afresh (Cancel on the warning of Run again)")
def second_warning(world, action):
    reply_to(world, warning_about_real_tools(world, "try_anyway"))
    press(world, "try_again")
    return click_on(world, action)


@scene("investigate")
def digest(world, action):
    world.settings["approvers"] = PAT["email"]
    shop.stock(world)
    watchers.watch(world)
    watchers.edit(world)
    world.run(300)
    return click_on(world, action)


@scene("approve_release", "cancel_release")
def proposed_release(world, action, **draft):
    releases.launch(world, **draft)
    releases.propose(world)
    return click_on(world, action, PAT)


@scene("release_anyway", "investigate_release")
def release_that_fails_an_evaluation(world, action):
    return proposed_release(world, action, draft=releases.FAULTY)


@scene("show_release_diff")
def release_of_a_long_change(world, action):
    return proposed_release(world, action, draft="\n".join(f"Rule {number}." for number in range(300)))


@scene("run_evaluations")
def release_whose_run_did_not_start(world, action):
    world.studio.fail_next("apps.runEvaluation", 503)
    return proposed_release(world, action)


@scene("retry_release_diff")
def release_whose_diff_was_not_read(world, action):
    releases.launch(world)
    releases.propose_without_its_diff(world)
    world.studio.switches.may_read_versions = None
    return click_on(world, action)


@scene("choose_deployment")
def list_of_deployments(world, action):
    releases.launch(world)
    version = world.studio.resource(releases.WEB)["appVersion"]
    phone = {"name": f"{APP}/deployments/phone", "displayName": "Phone", "appVersion": version}
    world.studio.create(phone, "robin@example.com")
    say(world, "/release")
    return click_on(world, action)


@scene("ask_about")
def dialog_about_a_message(world, action):
    [command] = [each for each in world.process.services.catalog.commands if each.is_action]
    world.deliver(world.events.message_action(command.id, world.chat.post_as(KIM, "It broke.", SPACE)))
    dialog = world.chat.dialog(ALEX)
    [label] = [button["text"] for button in dialog.buttons if action_of(button) == action]
    return world.events.submit(dialog, label, form={"question": "Why?"})
