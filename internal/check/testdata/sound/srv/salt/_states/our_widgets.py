__virtualname__ = "widget"
