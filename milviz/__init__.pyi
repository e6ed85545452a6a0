from .bags import Bags as Bags
from .errors import InputError as InputError
