"""`ttnn-validate FILE...`"""
