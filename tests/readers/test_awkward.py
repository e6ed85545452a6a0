import pytest

import milviz
from milviz.readers import read_apart
from tests.helpers.awkward import FOLDER, READ, REFUSED, needs_folder

pytestmark = [needs_folder, pytest.mark.filterwarnings("ignore::milviz.readers.LeftOutWarning")]


@pytest.mark.parametrize(("name", "right"), READ.items(), ids=READ)
def test_a_file_gives_its_right_value(name, right):
    question = read_apart([], [FOLDER / name], {}).question
    assert bool(question) == bool(right.answer)
    answers = question.answers if question else {"": {}}
    bags = milviz.read_bags(FOLDER / name, **next(answers[key] for key in answers if right.answer in key))
    assert (len(bags), len(bags.instances), bags.n_features) == right.counts
    assert bags.labels.tolist() == right.labels
    assert len(set(() if bags.groups is None else bags.groups)) == right.groups
    assert right.says in " ".join(bags.notes)


@pytest.mark.parametrize(("name", "cause"), REFUSED.items(), ids=REFUSED)
def test_a_file_is_refused_with_its_cause(name, cause):
    with pytest.raises(milviz.InputError, match=cause):
        milviz.read_bags(FOLDER / name)
