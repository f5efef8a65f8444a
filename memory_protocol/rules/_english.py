"""What the tokenizer knows of English beyond the stemmer's suffix rules."""

STOP_WORDS = frozenset(
    """
    a about against all also am an and any are aren as at be because been being between both but by
    can cannot could couldn d did didn do does doesn doing don during each for from had hadn has
    hasn have haven having he her here hers herself him himself his how i if in into is isn it its
    itself just ll m me might must my myself no nor not now of on or our ours ourselves please re s
    shall she should shouldn so some such t than that the their theirs them themselves then there
    these they this those through to too until us ve very was wasn we were weren what when where
    which while who whom whose why will with would wouldn you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught child:children choose:chose,chosen come:came deal:dealt draw:drew,drawn
    drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt
    fight:fought find:found fly:flew,flown foot:feet forget:forgot,forgotten freeze:froze,frozen
    get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard
    hide:hid,hidden hold:held index:indices keep:kept know:knew,known lead:led learn:learnt
    lend:lent lose:lost make:made man:men mean:meant meet:met mouse:mice
    override:overrode,overridden
    overwrite:overwrote,overwritten pay:paid person:people rebuild:rebuilt rewrite:rewrote,rewritten
    ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent shoot:shot
    show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood
    steal:stole,stolen stick:stuck swim:swam,swum take:took,taken teach:taught tell:told
    think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke,woken
    wear:wore,worn win:won woman:women write:wrote,written
"""

BASE_FORMS = {
    form: base
    for base, forms in (word.split(":") for word in _IRREGULAR.split())
    for form in forms.split(",")
}
