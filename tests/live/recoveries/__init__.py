"""Each way in which `/limits more` gets a part back. The scripted model takes its arguments from the request."""

from . import context, files, images, outputs, web
from .recovery import Build


def recoveries(build=Build()):  # noqa: B008
    return {kind: each for topic in (files, outputs, web, context, images) for kind, each in topic.kinds(build).items()}
