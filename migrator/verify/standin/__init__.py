"""An offline imitation of Chat Completions and Responses that gives both the same answer.

Each endpoint's request is checked and put in one neutral form, `answer` replies to that form, and
the reply is written in the endpoint's own shape.
"""
