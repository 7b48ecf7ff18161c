"""`ttmlir-opt`"""
