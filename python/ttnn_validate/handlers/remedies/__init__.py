"""Explanations and fixes that the handlers of several kinds share."""
