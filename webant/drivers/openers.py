"""HTTP outside a crawl, with urllib."""

from urllib import request


def opener_with(*handlers: type[request.BaseHandler]) -> request.OpenerDirector:
    """For https, through any proxy of the environment. Unlike urllib's own, it opens no other scheme, and follows no
    redirect, unless a handler is given for that.
    """
    opener = request.OpenerDirector()
    always = (request.ProxyHandler, request.HTTPSHandler, request.HTTPErrorProcessor, request.HTTPDefaultErrorHandler)
    for handler in (*always, request.UnknownHandler, *handlers):
        opener.add_handler(handler())
    return opener
