"""The playground: the page that `chat-bridge demo` serves, its server, and the scripted demo behind it.

`web` has the routes, and `playground` carries out what a person does on the page. `view` and `timeline` say
what the page shows, and `story` what it suggests next. `scripted` plays the assistant, for the made-up apps
in `shop`.
"""
