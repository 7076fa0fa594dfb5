return { weighted_mod = require("dictum.optim.weighted_mod").weighted_mod }
