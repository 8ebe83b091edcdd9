"""From an English message to what it asks, discloses, proposes and accepts.

`lexer` finds the values in a message, and `features` describes the words around each. A family's `Reader` then puts
its questions (which of these numbers is the speaker's minimum, if any?) to the small trained `model`.
"""
