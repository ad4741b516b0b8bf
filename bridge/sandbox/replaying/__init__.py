"""Reads saved events and recordings, plays them to a real bridge, and checks what Chat then shows.

`reading` turns files into cases, with the help of `recording` and `bare_events`. A `Player` plays one case.
It uses a `Stepper` to move the clock, a `Retargeter` to point each event at this run's messages, `scripts`
for the assistant's turns, `RecordedResponses` for Google's other responses, and `People` for groups and
sign-ins. `modes` has what the command does with the result, and `screen` draws it.
"""
