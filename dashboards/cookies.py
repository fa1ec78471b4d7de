"""Cookies, which Streamlit can read but only a script in the page can set."""


def cookie_script(name: str, value: str, seconds: int) -> str:
    """Return the script that keeps a cookie for this long. Its name and value must be safe in a quoted text."""
    return f'document.cookie = "{name}={value}; path=/; max-age={seconds}; samesite=lax";'
