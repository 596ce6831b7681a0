"""Measure identification among each set's test writers: python -m benchmarks.accuracy.identification"""

from benchmarks.measuring import print_table
from training.identification_rates import measure
from training.material.public_sets import REFERENCES

if __name__ == "__main__":
    print_table(f"Identification in %, {REFERENCES} references", list(measure().values()))
