"""`ttrt run`"""
