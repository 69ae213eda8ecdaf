"""Python's side of a sweep. The sweep itself is the C command's, in `cli/sweep`, and always has a process of its own.

words      the arguments of `tw.sweep`, as the command's flags
process    starting the command, and hearing what it says
executors  carrying its runs to an executor's workers and back, as the MPI relay does to other ranks
tables     its results, as frames and as Parquet
host       what the command calls back, inside its process
"""
