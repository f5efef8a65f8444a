"""The function words of languages other than English. They tell a language, and name no topic."""

IN_LATIN_LETTERS = {
    "spanish": """
        a al algo aquí como con cual cuando cuál cuáles cuándo cuánto cuántos cuántas cómo de del
        desde donde dónde el ella ellos en entre era es esa ese eso esta estas este esto estos está
        están estoy fue ha han hay la las le les lo los me mi mis muy más no nos nuestra nuestro
        o para pero por porque puede puedes que quién qué se ser si sin sobre son soy su sus sí
        también te tengo tiene tu un una unos y ya yo él""",
    "german": """
        aber als am an auch auf aus bei bin bis bitte da dann das dass dem den der des die diese
        diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es für hab
        habe haben hat hatte ich ihr ihre im in ist kann kannst kein keine können man mein meine
        mich mir mit muss nach nicht noch nur oder sein seine sich sie sind so soll um und uns
        unser unsere vom von vor wann war waren warum was welche welchem welchen welcher welches
        wenn wer werden wie wir wird wo wurde wurden zu zum zur über""",
    "french": """
        a ai au aux avec avez avons c ce ces cet cette combien comment d dans de des dois doit donc
        du elle elles en est et il ils j je l la le les leur lui ma mais me mes moi mon n ne nos
        notre nous on ont ou où par pas peut peux pour pourquoi qu quand que quel quelle quelles
        quels qui quoi sa se ses si son sont suis sur très tu un une vos votre vous y à ça était
        été être""",
    "portuguese": """
        a ao aos as com como da das de do dos e ela ele eles em essa esse esta este está estão eu
        foi há isso isto já mais mas me meu minha muito na nas no nos nossa nosso não nós o onde os
        ou para pela pelo pode por porque quais qual quando quantos que quem se sem ser seu sobre
        sua são também tem um uma você à às é""",
    "italian": """
        a agli ai al alla alle anche che chi ci come con cosa da dal dalla degli dei del dell della
        delle di dove e ed era gli ha hanno ho i il in io la le lo ma mi mia mio nei nel nella non
        nostro o per perché più puoi può qual quale quali quando quanti quello questa questo se si
        sono su sua sul sulla suo un una uno è""",
    "dutch": """
        aan als ben bij dan dat de deze die dit door een en er geen had heb hebben heeft het hij hoe
        hoeveel ik in is je jij kan kun maar met mijn moet naar niet nog of om ons onze ook op over
        te uit van voor waar waarom wanneer was wat we welke werd wie wij worden wordt ze zijn""",
    "swedish": """
        att av de den det detta du där efter eller en ett från för har hon hur i inte jag kan med
        men mig min måste när och om på ska som till vad var varför vem vi vilka vilken vår är""",
    "danish": """
        af at blev de den denne der det du efter eller en er et for fra har hun hvad hvem hvilke
        hvilken hvor hvordan hvorfor hvornår i ikke jeg kan med men mig min og om på skal som til
        var vi vores""",
    "norwegian": """
        at av ble de den denne det du eller en er et etter for fra har hun hva hvem hvilke hvilken
        hvor hvordan hvorfor i ikke jeg kan med meg men min når og om på skal som til var vi vår
        å""",
    "finnish": """
        ei eivät että hän ja joka jos kanssa kuin kuinka kuka kun me meidän miksi mikä milloin minun
        minä missä miten mitä mutta myös ne niin ole olen oli on onko ovat se sen sinä tai tämä
        tämän voi voitko""",
    "polish": """
        a aby ale być był była było co czy dla dlaczego do gdzie i ich ile jak jaka jaki jakie jego
        jej jest jestem już kiedy kto która które który ma mam mi moja może mój na nasz nie o od
        oraz po przed przez przy się są ta tak tego ten to tym w z za ze że""",
    "czech": """
        a aby ale byl byla bylo být co do i jak jaká jaké jaký je jeho jsem jsme jsou k kde kdo kdy
        kolik která které který mi má mám můj na nebo není náš o od po pro proč před při s se si tak
        také ten to v ve z za ze že""",
    "romanian": """
        a acest această al ale am au ca care ce cine cu cum când câte că dar de din după este eu
        fost la lui mai nu o pe pentru prin sau se sunt să un unde unei unui în şi și""",
    "hungarian": """
        a az azt csak de egy ez ezt hogy hogyan hol hány is kell ki lehet meg melyik mert mi mikor
        milyen mint mit miért már még nem vagy van vannak volt én és""",
    "turkish": """
        ama ben benim bir biz bu da daha de değil en gibi hangi her ile için kadar kaç kim kimdir mi
        mu mü mı nasıl ne neden nedir nerede o olan olarak sen var ve veya çok şu""",
    "indonesian": """
        ada adalah akan anda apa apakah atau bagaimana bahwa berapa bisa dalam dan dari dengan di
        dia harus ini itu juga kami kapan karena ke kita mana mengapa oleh pada saya sebagai siapa
        sudah tidak untuk yang""",
    "vietnamese": """
        ai bao bạn bị cho chúng các cái có cũng của gì hay hoặc khi không là mà một nhiêu như nhưng
        những nào này nếu rất sao sẽ thì trong tôi tại từ và vào vì với đang đâu đây đã đó được để
        ở""",
}
"""By the name of the language's stemmer, if it has one."""

ACCENTED_LETTERS = {
    "spanish": "áéíñóúü",
    "german": "äöüß",
    "french": "àâçèéêëîïôùûœ",
    "portuguese": "àáâãçéêíóôõú",
    "italian": "àèéìòù",
    "dutch": "éëï",
    "swedish": "åäö",
    "danish": "åæø",
    "norwegian": "åæø",
    "finnish": "äö",
    "polish": "ąćęłńóśźż",
    "czech": "áčďéěíňóřšťúůýž",
    "romanian": "ăâîşșţț",
    "hungarian": "áéíóöőúüű",
    "turkish": "âçğıöşü",
    "indonesian": "",
    "vietnamese": "àáâãèéêìíòóôõùúýăđĩũơư" + "".join(map(chr, range(0x1EA1, 0x1EFA, 2))),
}

ALSO_ENGLISH = """
    ada ai al ale aux az ben bin ca care chi ci co com come comment con cum dan dell den des die din
    door dos dove ed ella em en era es est eu ha han hat hay hoe hon im io jag kim lo ma man mana
    med meg men met mi mia min mint mit mon mu non op os over par per pour pro sa se sin son soy su
    ta ten til till um un van var vi war wo ya yang yo
"""
"""Words, names and abbreviations that English text has too, so that they prove no language."""

IN_OTHER_SCRIPTS = """
    а без бы был была были было быть в вы где да для до его ее если есть её же за зачем и из или им
    их к как какая какие каким каких какого какое какой каком какую ко когда которая которые который
    кто ли меня мне мои мой моя мы на над наш наша не нет но о об он она они оно от по под почему
    при про с сколько со так также то ты у уже чем что чтобы эта эти это этого этой этом этот я
    або але був була було від де ми ні скільки та хто це цей чи чому що як яка який які є і із з
    أن أو أي أين إذا إلى إن التي الذي الذين الى او ان أنا بعد به بها بين تلك تم ثم ذلك على عن عند في
    فيه فيها قبل قد كان كانت كل كم كيف لا لقد لم لماذا لن له لها ما ماذا متى مع من نحن هذا هذه هل هم
    هو هي و وفي يتم از است این آن با برای در را چه چگونه کجا که
    από αυτό αυτή για δεν είναι ένα η θα και με μια μου να ο οι ποια ποιο ποιος που πού πότε πως
    πώς σε στα στη στην στο στον τα τη την της τι το τον του των ήταν
    इस उस एक और कब कहाँ का कि कितने किस की के कैसे को कौन क्या क्यों था थी थे नहीं ने पर भी में मैं यह
    वह से है हैं
    אבל או איך איפה אם אני את גם הוא היא היה זה כי לא למה מה מי מתי עם על של
    的 了 吗 呢 是 什么 怎么 这个 那个 我们 你们 可以 一个 一下 没有 如何 哪里 多少
    です ます ませ せん して した ない から これ それ この その くだ ださ さい すか
    니다 습니 합니 세요 나요 어떻 떻게 무엇
"""
