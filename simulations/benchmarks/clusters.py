"""How well clusters from usage alone agree with a catalogue's subjects, beside k-means on the raw rows.

python simulations/benchmarks/clusters.py VISITS CATALOG

A document's subject is its first, up to the first dot. The agent never sees the catalogue.
"""

import sys
import tempfile

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

from p2pagent import Library
from p2pagent.associations.sums import Sums
from p2pagent.formats.catalog import read_catalog

subjects = {
    record.document: record.subjects[0].split(".")[0] for record in read_catalog(sys.argv[2]) if record.subjects
}
with tempfile.TemporaryDirectory() as home, Library(home) as library:
    library.learn(sys.argv[1])
    sums = Sums.joined(list(library.agent.memory.rows.in_parts()))
    sums = sums.where(sums.source != sums.target)
    size = library.agent.documents.highest_number() + 1
    matrix = csr_matrix((sums.weight, (sums.source, sums.target)), (size, size))
    for count in (len(set(subjects.values())), None):
        clusters = library.clusters(count)
        ours = {name: at for at, cluster in enumerate(clusters) for name in cluster.documents if name in subjects}
        truth, rows = [subjects[name] for name in ours], matrix[np.array(library.agent.documents.find(list(ours)))]
        print(f"{len(clusters)} clusters of {len(ours)} documents")
        for method, labels in {
            "p2pagent": list(ours.values()),
            "k-means on raw rows": KMeans(len(clusters), n_init=3, random_state=0).fit_predict(rows),
            "k-means on unit rows": KMeans(len(clusters), n_init=3, random_state=0).fit_predict(normalize(rows)),
        }.items():
            print(f"  {method:22} NMI {normalized_mutual_info_score(truth, labels):.3f}")
