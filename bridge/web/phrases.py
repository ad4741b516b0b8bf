"""What the app says in reply to an event. These use no markup and quote nobody."""

from bridge.store.intake import MOST_PER_MINUTE, MOST_WAITING

WELCOME_IN_SPACE = (
    "Hi! I bring CX Agent Studio's assistant here. Mention me with a question about your agent, such as "
    '"What does this app do?", and mention me again in that thread to follow up. '
    "Everyone in this space can see the answers."
)
WELCOME_IN_DM = (
    "Hi! I bring CX Agent Studio's assistant here. Ask me about your agent, such as "
    '"What does this app do?" You can add me to a space too, where everyone in the space can see the answers.'
)
NOT_ALLOWED = "You aren't on the list of people who may use this app. Whoever runs it can add you."
OPEN_TO_OUTSIDERS = (
    "I don't answer in this space, because people outside your organization can join it. "
    "Ask me in a direct message, or ask whoever runs this app to allow the space."
)
NOT_RECEIVED = (
    "Something went wrong on my side, so your message was not received. Please send it again. Reference: {}"
)
NOT_DONE = "Something went wrong on my side, so that didn't work. Please try again. Reference: {}"
QUOTE_UNSEEN = "Chat didn't give me the quoted message, so the assistant hasn't seen it."
DRIVE_LINKS = (
    "I can't open Drive files, so the assistant got only the address of {}. "
    "To share what a file holds, download it and attach the copy."
)
WAITING = "Got it. I'll answer when the earlier {} here {} done."
RECEIVED = "Got it. The answer will follow here."
CONVERSATION_FULL = (
    f"{MOST_WAITING} messages are already waiting here, so I didn't take this one. "
    "Send it again when I have answered some of them."
)
TOO_FAST = (
    f"You have sent {MOST_PER_MINUTE} messages in a minute, so I didn't take this one. Send it again shortly."
)
UNKNOWN_COMMAND = "I don't know that command. Ask the assistant in an ordinary message, or use one of these:"
NOTHING_TO_STOP = "There is no answer to stop here."
ALREADY_ENDED = "That answer has already ended."
STOPPING = "Stopping."
STILL_FOLLOWING = (
    "Stopping the answer. Its background work goes on: stop again, and I'll no longer follow it."
)
UNFOLLOWED = (
    "I have stopped following that work, and won't post its result. I haven't cancelled it: it goes on in "
    "CX Agent Studio, and you can ask me for the result later."
)
WITHDRAWN = "Stopped. What was waiting for your sign-in won't be sent."
NOT_YOURS = "Only the person who asked, or an approver, can do that."
STALE_BUTTON = "That button no longer works. Send your question again."
ALREADY_REPEATED = "That has already been done."
ALREADY_SETTLED = "That is already settled, so I sent nothing."
NOT_AN_APPROVER = "Only an approver can do that. The approvers are:"
NO_APPROVERS = "That needs an approver, and there are none. Whoever runs this app can name some."
NO_INSTRUCTION = "Write the instruction in the box first."
INSTRUCTION_WITH_APPROVAL = (
    "An approval can't carry an instruction, so I sent nothing. Empty the box to approve as it is, "
    "or choose Send instruction."
)
NO_LONGER_HELD = "The approval has been settled, so that message is next in line."
FINISH_IT = "Finish this message, then send it:"
NEW_WITH_QUESTION = "Starting a new conversation with:"
GONE = "That conversation is gone, or was not started here."
NO_ANSWERS = "Choose or write an answer first, or skip the questions."
STARTED = "Asking the assistant:"
HELP = (
    "Ask me to explain, change or evaluate your agent. In a space I see only messages that mention me, with "
    "their files and the message that they quote, and everyone there sees my answers. Each thread is one "
    "conversation. A change waits for an approver."
)
NEW = "The next message here starts a new conversation."
NO_SESSIONS = "No conversation has been started here yet."
SESSIONS = "Conversations started here, latest first:"
RESUMED = "The next message here continues this conversation:"
COPIED = "The next message here continues a copy of this conversation:"
COPY_REFUSED = "Google refused to copy that conversation. You can still go back to it. Reference: {}"
COPY_EXPIRED = "The assistant no longer has that conversation, so there is nothing to copy."
NOTHING_TO_FORGET = "There is no conversation to delete here."
CONFIRM_FORGET = "Delete this conversation from the assistant and from this app? Messages in Chat stay."
STILL_RUNNING = "That conversation is still being answered. Stop it or let it finish, then try again."
FORGOTTEN = "The conversation has been deleted:"
FORGET_REFUSED = (
    "I have forgotten this conversation, but Google refused to delete its copy, which expires 60 days after "
    "its last use. Reference: {}"
)
APPS = "New conversations here use this app:"
APP_CHOSEN = "New conversations here now use another app:"
STATUS = "Status:"
NOT_YOUR_SESSION = "That conversation runs with someone else's rights, so only they can do that."
NO_SIGN_IN = "Nobody signs in to this app: it uses one account for everyone."
SIGN_IN = "Sign in so that the assistant can act with your rights. Then try again."
NOT_SIGNED_IN = "You aren't signed in, so I hold no access to your account."
SIGNED_OUT = "You are signed out, and my access to your account is revoked."
SIGNED_OUT_UNREVOKED = (
    "I have deleted your sign-in, but Google didn't confirm that it is revoked. "
    "You can remove this app at myaccount.google.com/connections."
)
# These are shown in the browser.
SIGNED_IN = "You are signed in. You can close this tab and go back to Google Chat."
LINK_SPENT = "This sign-in link has expired or was already used. Send your message in Google Chat again."
WRONG_ACCOUNT = (
    "That Google account is not the one that was asked to sign in, so nothing was saved. "
    "Send a message in Google Chat to get a link of your own."
)
CONSENT_REFUSED = "You didn't give access, so your question was not sent."
CONSENT_PARTIAL = "The assistant needs the access that you left unticked, so nothing was saved."
SIGN_IN_FAILED = "Google didn't complete the sign-in."


def waiting(ahead: int) -> str:
    return WAITING.format(*(("message", "is") if ahead == 1 else (f"{ahead} messages", "are")))
