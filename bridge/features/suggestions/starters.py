"""What the welcome offers to ask."""

from contextlib import suppress

from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.values import Json, derived_id, to_json
from bridge.chat import cards
from bridge.features.suggestions.choosing import MOST_CHOICES, Choice, Starters, choice_buttons
from bridge.relay.interactions.interaction import Interaction
from bridge.store import notices
from bridge.store.notices import Notice

OURS = (
    Choice("Explain this app", "What does this app do?"),
    Choice("Run the evaluations", "Run the evaluations."),
    Choice("Add a tool", "Add a tool that ", is_draft=True),
)


def offer(interaction: Interaction) -> list[Json]:
    with interaction.transaction() as tx:
        starters = Starters(OURS, interaction.default_app(tx), "")
    # Google's draw on the caller's history, which under the service account is everybody's.
    if interaction.owner and interaction.is_direct:
        with suppress(GoogleError, SignInNeeded):
            offered = interaction.acting.assistant.starters(starters.app)
            if theirs := tuple(
                Choice(cards.clip(each.label or text, 200), text[:4000], is_draft=not each.send_message)
                for each in offered.suggestions
                if (text := each.send_message or each.seed_prompt)  # any other opens a session unknown to us
            ):
                starters = Starters(theirs[:MOST_CHOICES], starters.app, offered.context_token)
    notice = derived_id(interaction.origin, interaction.time)
    with interaction.transaction() as tx:
        notices.save(tx, Notice(notice, "", "", interaction.origin, tx.now, to_json(starters)))
    return cards.button_choices(choice_buttons(starters.choices, interaction.settings.url, notice))
