"""The BARTMIP page: the Predict page without the choice of a method."""

from milviz.analyses import methods, predict
from milviz.analyses.settings import Setting
from milviz.predict.methods import METHODS


def settings() -> list[Setting]:
    of_others = {methods.METHOD.key, *(each.key for each in methods.settings_of_all(METHODS, methods.METHOD))}
    return [setting for setting in predict.settings() if setting.key not in of_others]
