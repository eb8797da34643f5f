from .devise_recipe import DeviseRecipe as DeviseRecipe
from .devise_training import DeviseTraining as DeviseTraining
from .encoder import load_encoder as load_encoder
from .library import Hit as Hit
from .library import Library as Library
from .tags import Tag as Tag
from .tags import tag_photo as tag_photo
from .word_sources import open_words as open_words
