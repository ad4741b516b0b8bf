"""Implements `chat-bridge replay`, which plays saved conversations to a real bridge and checks the result.

`reading` turns files into cases (the input and expected output of one replay), with the help of `recording`
and `bare_events`. A `Player` plays one case. It uses a `Stepper` to move the clock, a `Retargeter` to point
each event at this run's messages, `scripts` for the assistant's answers, `RecordedResponses` for Google's
other responses, and `People` for groups and sign-ins. `modes` implements the command's output options, and
`screen` draws a replay in the terminal.
"""
