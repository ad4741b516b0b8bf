"""/try: talking to the app's draft agent as a customer would, and running the same lines again."""

from bridge.features.trying import asking, messages, saying, trial
from bridge.relay.feature import Button, Command, Feature, NoticeKind, Role, in_transaction

FEATURE = Feature(
    notices=(
        NoticeKind(trial.Trial, Role.NOTE, lambda services, notice: None, saying.when_due),
        NoticeKind(messages.Caution, Role.NOTE, messages.caution),
        NoticeKind(messages.Replies, Role.NOTE, messages.replies),
    ),
    commands=(Command(10, "/try", "Say something to the agent, as a customer", asking.by_command),),
    buttons={
        "try_line": Button(in_transaction(asking.by_box)),
        "try_anyway": Button(in_transaction(asking.go_ahead)),
        "try_again": Button(in_transaction(asking.run_again)),
        "try_afresh": Button(in_transaction(asking.start_over)),
        "try_hand_over": Button(in_transaction(asking.hand_over)),
    },
)
