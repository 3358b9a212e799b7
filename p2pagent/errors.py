"""The one exception that users are meant to see."""


class UserError(Exception):
    """Something the user can put right. The message is one sentence that names the cause."""
