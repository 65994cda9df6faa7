"""English abbreviations without their final period, by the context that they occur in."""
# Word lists are shorter as strings than as list literals.
# ruff: noqa: SIM905

# Before a name, so the period never ends a sentence.
TITLES = """Mr Mrs Ms Mx Dr Drs Prof Profs Rev Revd Fr Sr Hon Gen Col Lt Maj Capt Cpt Cmdr Cdr Adm
Sgt Cpl Pvt Pte Brig Sen Sens Rep Reps Gov Pres Amb Atty Supt Insp Det Const Cllr Asst Assoc Msgr
Mme Mlle Messrs St Ste Mt Ft Pt Rt Ald Ens Spc Ofc vs v cf""".split()
# Before a number.
REFERENCES = """Fig Figs Eq Eqs Eqn Vol Vols Ch Chap Sec Sect Ref Refs Nos Nr Op Pt Para Tbl Thm Def
Prop Lem Cor Alg Suppl Supp Ed Ep Ex Exh Apt Rm Ste Bldg Fl Ext Tel Ph Rte Hwy Reg Rec Res Stat Ver
Pg Est Approx Ca Abt Jan Feb Apr Jun Jul Aug Sep Sept Oct Nov Dec p pp c b d r v""".split()
# Also ordinary words, so they are abbreviations only before a number.
AMBIGUOUS_REFERENCES = "No Art Tab App Mar Max Min Pat Cat Sat Sun".split()
# Ordinary words that are spelled like an abbreviation, with which a sentence can end.
HOMOGRAPHS = """no art tab app cat sat sun fig mass ed eve ref gal wed Ed Max Pat Al""".split()
# After a name.
NAME_SUFFIXES = """Inc Ltd Co Corp Bros Pty Plc Jr Sr Esq Ave Blvd Rd St Ln Dr Sq Ct Pl Hwy Dept
Univ Inst Assn Soc Hosp Intl Natl Mfg Calif Fla Mass Conn Mich Minn Tenn Va Pa Ariz Colo
Wis""".split()
# After a number.
UNITS = "lb lbs oz ft yd mi sq hr hrs min mins sec mo yr yrs wk tsp tbsp pt qt gal doz pcs".split()
OTHERS = """etc approx dept govt est esp incl excl misc avg viz ibid resp orig abbr appt acct attn
asst assoc mgr mgmt intl natl pkg qty ed eds trans vol ca cf vs eg ie Mon Tue Tues Wed Thu Thur
Thurs Fri""".split()
DOTTED = """e.g i.e a.k.a n.b N.B P.S U.S U.K U.N E.U U.S.A D.C N.Y L.A Ph.D M.D B.A M.A B.Sc M.Sc
A.D B.C P.O R.S.V.P a.s.a.p w.r.t E.g I.e""".split()
