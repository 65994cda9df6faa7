"""Tables, drawings, plots and renderers for results that other packages compute.

Import each module directly, since some of them import matplotlib, ReportLab or Rich.
"""
