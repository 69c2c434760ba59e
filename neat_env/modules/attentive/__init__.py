"""The paper's own reader and task module: the Attentive Reader of Eq. 7-9."""
