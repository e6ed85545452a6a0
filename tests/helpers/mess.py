"""Random bags, written in each layout with the mess that people add."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from milviz import Bags
from tests.helpers.files import cell, hdf5, mat, npy, npz, saved, text, zipped

NAMINGS = ("s{}", "{}", "{:03}", "Tumör {}", "TCGA-{}.A", "{}7")
CLASSES = ((0, 1), (-1, 1), ("normal", "tumor"), ("control", "case"), ("LUAD", "LUSC", "other"))


@dataclass
class Truth:
    random: np.random.Generator
    bags: list
    ids: list
    labels: list
    groups: list | None = None  # set by a layout that writes them

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def sometimes(self):
        return self.random.random() < 0.4

    def shuffled(self, items):
        return [items[at] for at in self.random.permutation(len(items))]

    def with_groups(self):
        patient = self.pick("p{}", "{}")
        self.groups = [patient.format(1 + at // 2) for at in self.shuffled(range(len(self.bags)))]
        return self.groups

    @property
    def owners(self):
        return np.arange(len(self.bags)).repeat([len(bag) for bag in self.bags])

    def expected(self):
        return Bags.from_arrays(self.bags, self.labels, groups=self.groups and np.array(self.groups))


def truth(seed):
    random = np.random.default_rng(seed)
    count, width = random.integers(5, 14), random.integers(2, 9)
    sizes = random.permutation([6, 2, *random.integers(1, 6, count - 2)])
    known = Truth(random, [], [], [])
    if known.sometimes() and known.sometimes():
        known.bags = [random.integers(100, 3000, (size, width)).astype(float) for size in sizes]
    else:
        known.bags = [random.normal(size=(size, width)).round(3) for size in sizes]
    naming, first, classes = known.pick(*NAMINGS), known.pick(0, 1), known.pick(*CLASSES)
    known.ids = [naming.format(first + at) for at in range(count)]
    known.labels = known.shuffled([classes[at % len(classes)] for at in range(count)])
    return known


def written(known, rows):
    """A table in some locale, perhaps under a title and with blank rows."""
    separator, mark = known.pick((",", "."), (";", ","), ("\t", "."), ("\t", ","), (";", "."))
    groups_digits = separator == ";" and known.sometimes()

    def spelled(value):
        if not isinstance(value, float):
            return f'"{value}"' if quoted and isinstance(value, str) and '"' not in value else str(value)
        number = f"{value:,.0f}" if groups_digits and value.is_integer() else f"{value:.10g}"
        return number.translate(str.maketrans(".,", ",.")) if mark == "," else number

    quoted = known.sometimes()
    lines = [separator.join(map(spelled, row)) for row in rows]
    if known.sometimes():
        lines = [line + separator * known.sometimes() for line in lines]
    if known.sometimes():
        lines.insert(known.random.integers(1, len(lines) + 1), known.pick("", separator * (len(rows[0]) - 1)))
    return known.pick("\n", "\r\n").join([*lines, ""]).encode(known.pick("utf-8", "utf-8-sig", "utf-16"))


def instance_rows(known, columns):
    """A row per instance: `columns` maps a heading to a value for each bag."""
    header = [*columns, *(f"f{n}" for n in range(known.bags[0].shape[1]))]
    rows = [
        [*(values[at] for values in columns.values()), *instance]
        for at, bag in enumerate(known.bags)
        for instance in bag.tolist()
    ]
    return header, known.shuffled(rows) if known.sometimes() else rows


def extra_ids(known):
    extra = {"specimen_id": known.shuffled(range(1, len(known.bags) + 1))} if known.sometimes() else {}
    return extra | ({"patient": known.with_groups()} if known.sometimes() else {})


def label_tables(known, suffix=".svs"):
    """A table of labels, or one of slides and one of patients."""
    spell = known.pick(
        str,
        str.upper,
        lambda name: unicodedata.normalize("NFD", name),
        lambda name: name.lstrip("0") or "0",
        lambda name: f"C:\\slides\\{name}{suffix}" if suffix else name,
    )
    columns = {known.pick("slide_id", "bag", "Filename"): list(map(spell, known.ids))} | extra_ids(known)
    tables = {}
    if known.groups and known.sometimes():
        by_patient = dict(zip(known.groups, known.labels, strict=True))
        known.labels = [by_patient[group] for group in known.groups]
        tables["clinic.csv"] = written(
            known, [["patient", "label"], *known.shuffled(list(by_patient.items()))]
        )
    else:
        columns["label"] = known.labels
    order = known.shuffled(list(columns))
    header, rows = order, known.shuffled(list(zip(*map(columns.get, order), strict=True)))
    if known.sometimes():
        header, rows = (
            [known.pick("ID", ""), *header],
            [[n, *row] for n, row in enumerate(rows, known.pick(0, 1))],
        )
    return tables | {known.pick("labels.csv", "meta.csv"): written(known, [header, *rows])}


def padded(known, filler):
    block = np.full((len(known.bags), 6, known.bags[0].shape[1]), filler)
    mask = np.zeros(block.shape[:2], bool)
    in_front = known.sometimes()
    for at, bag in enumerate(known.bags):
        rows = slice(6 - len(bag), 6) if in_front else slice(len(bag))
        block[at, rows], mask[at, rows] = bag, True
    return block, mask


def one_table(known):
    columns = {"bag": known.ids, "label": known.labels} | extra_ids(known)
    header, rows = instance_rows(known, {name: columns[name] for name in known.shuffled(list(columns))})
    if known.sometimes():
        sums = np.concatenate(known.bags).sum(axis=0).round(3).tolist()
        caption = known.pick("Summe", "合計", "")
        rows.append([caption if name == "bag" else "" for name in header[: -len(sums)]] + sums)
    elif known.sometimes():
        place = known.pick(0, len(header))
        for row in [header, *rows]:
            row.insert(
                place, "note" if row is header else known.pick(*["fine"] * 9, '"big', 'small"', '5" x')
            )
    if known.sometimes():
        header, rows = ["ID", *header], [[n, *row] for n, row in enumerate(rows, 1)]
    return {"a.csv": written(known, [["Our bags"]] * known.sometimes() + [header, *rows])}


def headerless_table(known):
    columns = known.pick({"bag": known.ids, "label": known.labels}, {"label": known.labels, "bag": known.ids})
    return {"a.data": written(known, instance_rows(known, columns)[1])}


def padded_table(known):
    block = padded(known, 0.0)[0]
    whole = Truth(known.random, list(block), known.ids, known.labels)
    header = instance_rows(whole, {"bag": known.ids, "label": known.labels})[0]
    rows = [
        [name, label, *row]
        for name, label, bag in zip(known.ids, known.labels, block.tolist(), strict=True)
        for row in bag
    ]
    return {"a.csv": written(known, [header, *rows])}


def table_and_labels(known):
    header, rows = instance_rows(known, {"bag": known.ids})
    return {"instances.csv": written(known, [header, *rows])} | label_tables(known, suffix="")


def binary_table(known):
    header, rows = instance_rows(known, {"bag": known.ids, "label": known.labels} | extra_ids(known))
    frame = pd.DataFrame(rows, columns=header)
    if known.sometimes():
        merged = frame.set_index(["bag", "label"]) if known.sometimes() else frame
        return {"a.xlsx": saved(lambda file: merged.to_excel(file, startrow=known.pick(0, 2)))}
    frame.index = pd.Index(known.shuffled(range(len(frame))), name=known.pick(None, "obs"))
    return {"a.parquet": saved(frame.to_parquet)}


def file_per_bag(known):
    kind = known.pick("npy", "h5", "csv", "folders", "batched")
    header = [[f"f{n}" for n in range(known.bags[0].shape[1])]] * known.sometimes()
    files = {}
    for name, bag in zip(known.ids, known.bags, strict=True):
        coords = known.random.integers(0, 9999, (len(bag), 2))
        if kind == "h5":
            files[f"{name}.h5"] = hdf5(features=bag, coords=coords)
            files[f"patches/{name}.h5"] = hdf5(coords=coords)
        elif kind == "csv":
            files[f"{name}.csv"] = text(header + bag.tolist())
        elif kind == "folders":
            files |= {f"features/{name}.npy": npy(bag), f"coords/{name}.npy": npy(coords)}
        else:
            files[f"{name}.npy"] = npy(bag[None] if kind == "batched" else bag)
    if known.sometimes():
        files["log.txt"] = "".join(
            f"12:0{n % 10} finished slide {name} in {n}.5 s\n" for n, name in enumerate(known.ids)
        )
    if known.sometimes() and not isinstance(known.labels[0], str):
        return files | {
            f"labels/{name}.npy": npy([label]) for name, label in zip(known.ids, known.labels, strict=True)
        }
    return files | label_tables(known)


def padded_arrays(known):
    block, mask = padded(known, known.pick(0.0, -1.0, np.nan))
    said = known.pick({}, {"mask": mask}, {"padding_mask": ~mask}, {"lengths": mask.sum(axis=1)})
    return {"a.bin": known.pick(npz, mat)(X=block, y=np.array(known.labels), **said)}


def flat_arrays(known):
    rows = np.arange(len(known.owners))
    rows = np.array(known.shuffled(rows)) if known.sometimes() else rows
    owners, instances = known.owners[rows], np.concatenate(known.bags)[rows]
    turn = known.sometimes() and instances.shape[0] != instances.shape[1]
    arrays = {"features": instances.T if turn else instances, "bag_ids": np.array(known.ids)[owners]}
    if known.sometimes():
        return {"a.npz": npz(**arrays)} | label_tables(known, suffix="")
    arrays["labels"] = np.array(known.labels)[known.pick(owners, slice(None))]
    if known.sometimes():
        return {"a.bin": known.pick(npz, mat)(**arrays)}
    if known.sometimes():
        return {
            f"{name}.txt": text(values.reshape(len(values), -1).tolist(), "\t")
            for name, values in arrays.items()
        }
    return {f"set_{name}.npy": npy(values) for name, values in arrays.items()}


def cells(known):
    labels = np.array(known.labels, dtype=object if isinstance(known.labels[0], str) else None)
    if known.sometimes():
        return {"bags.mat": mat(bags=cell(known.bags)), "y.mat": mat(labels=labels)}
    if known.sometimes():
        half = len(labels) // 2
        return {
            "train.mat": mat(bags=cell(known.bags[:half]), labels=labels[:half]),
            "test.mat": mat(bags=cell(known.bags[half:]), labels=labels[half:]),
        }
    return {"a.mat": mat(data=cell(known.bags, known.labels))}


def arff(known):
    outer = {
        "id": "@attribute id string\n",
        "class": f"@attribute class {{{','.join(map(str, sorted(set(known.labels))))}}}\n",
    }
    inner = "".join(f"@attribute f{n} numeric\n" for n in range(known.bags[0].shape[1]))
    outer["bag"] = f"@attribute bag relational\n{inner}@end bag\n"
    order = known.pick(("id", "bag", "class"), ("class", "id", "bag"), ("id", "class", "bag"))
    lines = [
        ",".join(
            {"id": repr(name), "bag": repr(text(bag.tolist())), "class": str(label)}[key] for key in order
        )
        + known.pick("", "", " % checked", ",{2}", " {0.5}")
        for name, bag, label in zip(known.ids, known.bags, known.labels, strict=True)
    ]
    return {"a.arff": f"@relation r\n{''.join(map(outer.get, order))}@data % rows\n" + "\n".join(lines)}


def sparse_text(known):
    head, gap = known.pick(("{}:{}:{}", " "), ("i{},{},{}", ","))
    ids = [name.replace(" ", "_") for name in known.ids]
    rows = instance_rows(known, {"bag": ids, "label": known.labels})[1]
    lines = (
        [head.format(n, *row[:2]), *(f"{at}:{x}" for at, x in enumerate(row[2:], 1) if x)]
        for n, row in enumerate(rows)
    )
    return {"a.svm": text(lines, gap)}


LAYOUTS = (
    *(one_table, headerless_table, padded_table, table_and_labels, binary_table, file_per_bag),
    *(padded_arrays, flat_arrays, cells, arff, sparse_text),
)


def messy(layout, seed):
    """Some files, in a random order and perhaps zipped; and the bags that they hold."""
    known = truth(seed)
    files = dict(known.shuffled(list(layout(known).items())))
    if len(files) > 1 and known.sometimes():
        files = {"all.zip": zipped(files)}
    return files, known.expected()
