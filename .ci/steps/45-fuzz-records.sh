scripts/fuzz-records "$SCRATCH/fuzz-records" -seed=1 -runs=100000 -verbosity=0 -print_final_stats=1
