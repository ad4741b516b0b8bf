"""The playground: the web page that `chat-bridge demo` serves, its server, and the scripted demo behind it.

`web` has the routes, and `playground` carries out a person's actions on the page. `view` builds the messages
that the page shows, `timeline` lists the API calls, and `story` is the guided tour. `scripted` stands in for
the assistant, and `shop` defines the made-up apps that it works on.
"""
